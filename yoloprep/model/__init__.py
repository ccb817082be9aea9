"""The tables of images and objects that every format reads into and writes from."""
