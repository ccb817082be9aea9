"""New images: each is planned as a Scene, then projected to labels and rendered to pixels."""
