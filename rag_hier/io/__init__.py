"""Read images with their scale and mask, and write label images that keep them."""
