//! The model file: JSON that holds a model, and after it how the model was fitted.
//!
//! Every release reads every earlier format. A model that format 1 can hold is still written as format 1.

mod formatter;
mod keys;
mod read;
mod write;
