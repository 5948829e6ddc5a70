"""What both pipelines use. It knows nothing of the retina or of a patient."""
