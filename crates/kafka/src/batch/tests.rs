//! Batches against an independent encoder.
