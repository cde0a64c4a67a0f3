"""Events, layers and a clock, turned into shapes with stable keys."""
