"""Tables as people save them, and as photopsia writes them."""
