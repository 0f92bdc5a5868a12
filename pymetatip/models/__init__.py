"""The models that can be swept, and their priors."""
