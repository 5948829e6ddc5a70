"""What all pages, figures and sentences share."""
