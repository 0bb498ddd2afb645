//! `--secret`: real clients use a secret that they never hold, against a real TLS server.

mod clients;
mod requests;
mod rig;
mod settings;
mod site;
