"""What needs an operator: rules, the state machine, its log and its outputs. None of it needs a display."""
