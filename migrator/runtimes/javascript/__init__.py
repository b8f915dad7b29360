"""What the Node and browser runtimes share: npm, the build command, and in `js/` the code that calls an adapter."""
