//! Every test here runs the real binary on files in a scratch folder.

mod conformance;
mod support;
