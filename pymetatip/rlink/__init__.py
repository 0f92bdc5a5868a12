"""Values to and from R. The only package that imports rpy2."""
