"""The simulated network as files, as local servers, or as blocks for a monitor."""
