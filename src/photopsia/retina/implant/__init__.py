"""What a retinal implant does to the eye's signals."""
