//! Compares the roles with existing RBAC and with audit logs.
