"""Where the cells of the retina lie, and what is assumed of them."""
