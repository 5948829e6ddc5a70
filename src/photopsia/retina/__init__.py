"""What would a person see? From a photo, through an eye or an implant, to a percept."""
