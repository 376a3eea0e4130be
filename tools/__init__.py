"""Development tools that drive the built program from outside."""
