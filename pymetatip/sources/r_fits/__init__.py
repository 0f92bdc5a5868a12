"""What the objects of metafor, meta, mvmeta and mixmeta mean."""
