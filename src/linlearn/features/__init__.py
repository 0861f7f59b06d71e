"""The features φ(x) that a scorer weighs: pictures decoded, and turned into vectors."""
