"""Running a job safely: chunks and their receipts, the output folder, shards and resuming."""
