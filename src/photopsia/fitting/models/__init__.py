"""From trials to a validated model of the patient."""
