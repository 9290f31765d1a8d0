"""A model as data: its configuration, its pretrained vectors and its folder."""
