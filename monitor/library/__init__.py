"""The functions of `import telluria`. The file commands are thin callers of them."""
