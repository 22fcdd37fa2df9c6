//! Groups, minimises and describes the bugs that a search finds.
