"""What every result can do: print, plot, save, load and go to R."""
