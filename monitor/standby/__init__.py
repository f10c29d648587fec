"""A copy of the store on another machine, kept by Litestream, and taking over from it."""
