"""What is particular to each study that keeps a design of its own."""
