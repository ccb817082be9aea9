"""Reading and writing bytes: text, image headers, codecs and folders."""
