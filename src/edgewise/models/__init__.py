"""Random network models and their exact laws."""
