//! The safety rules. Each looks at one kind of change in a draft and notes what it finds.

pub(crate) mod acls;
pub(crate) mod configs;
pub(crate) mod deletion;
pub(crate) mod growth;
pub(crate) mod min_isr;
pub(crate) mod repartition;
pub(crate) mod replicas;
pub(crate) mod seeding;
