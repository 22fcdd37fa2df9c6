//! The build in which findings are confirmed. SKELETON
