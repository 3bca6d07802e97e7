"""The search for the scenarios in which a method loses control of its FDR."""
