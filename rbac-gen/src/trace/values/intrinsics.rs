//! The model's functions that the tracer computes itself.

use super::{
    Interpreter, Phase,
    kinds::groups_of,
    value::{Atom, Record, Value},
};
use crate::{source::Ty, trace::reach::InstanceId};
use rbac_syntax::kinds::guessed_plural;

impl Interpreter<'_> {
    pub(super) fn intrinsic(&mut self, instance: InstanceId, args: &[Value]) -> Value {
        let instance = &self.reached.instances[instance];
        let (name, ty) = (
            self.types.program[instance.function].name,
            instance.args.first().cloned().unwrap_or(Ty::Unknown),
        );
        match (name, args) {
            ("describe", [dynamic]) => self.api_resource(&ty, dynamic),
            ("stored", _) => self.stored(&ty),
            ("edits", [object]) => object
                .records()
                .map(|record| {
                    Value::from(Record {
                        rest: Atom::Default.into(),
                        ..record.clone()
                    })
                })
                .collect(),
            ("shared", _) => Atom::Shared.into(),
            ("absent", _) => Atom::Absent.into(),
            ("never", _) => Value::default(),
            ("own_namespace", _) => Atom::OwnNamespace.into(),
            ("if_namespaced", [resource, value]) => resource.part("namespaced").flat_map(|atom| {
                if *atom == Atom::Bool(false) {
                    Atom::Absent.into()
                } else {
                    value.clone()
                }
            }),
            ("or_if_absent", [value, otherwise]) => value.flat_map(|atom| {
                if atom.is_absent() {
                    otherwise.clone()
                } else {
                    atom.clone().into()
                }
            }),
            ("guess_plural", [kind]) => kind.map_texts(guessed_plural),
            ("group_of", [api_version]) => groups_of(api_version).or_unknown(),
            ("api_version", [group, version]) => group.combine(version, super::kinds::api_version),
            ("served", [gvk]) => self.served(gvk),
            ("raw", [client, request]) => self.raw_request(client, request),
            ("when", [value, _]) if value.is_empty() => Value::default(),
            ("when", [_, run]) => self.call_and_write_back(run, &[]),
            ("reconciling", [run]) => {
                let resource = self.resource_name(&ty);
                self.in_phase(Phase::Reconciling(resource), run)
            }
            ("applying", [run]) => self.in_phase(Phase::Applying, run),
            ("cleaning_up", [run]) => self.in_phase(Phase::CleaningUp, run),
            _ => Value::unknown(),
        }
    }

    fn in_phase(&mut self, phase: Phase, run: &Value) -> Value {
        let outer = std::mem::replace(&mut self.context.phase, phase);
        let result = self.call_and_write_back(run, &[]);
        self.context.phase = outer;
        result
    }
}
