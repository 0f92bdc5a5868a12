"""The multivariate normal model of several outcomes."""
