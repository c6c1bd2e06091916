"""A person's decisions about groups and tags: the queues, their record, retraining and export. It knows no HTTP."""
