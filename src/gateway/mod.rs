//! The OpenClaw client.
