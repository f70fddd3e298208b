// Package model checks the rules of docs/develop/architecture.md on the real code of package lifecycle and of the
// executor. It holds only tests. `make test-model` runs them in full, and docs/develop/safety.md has their limits.
//
// The enumeration asks whether any single decision breaks a rule:
//
//   - rules_test.go has the rules, and the few things that are assumed of a Record and an Observation.
//   - enumeration_test.go tries every input, with the help of fields_test.go and tracing_test.go.
//
// The search asks whether any sequence of decisions, faults and other people's actions does harm:
//
//   - world_test.go is the state, and invariants_test.go says what must hold in it.
//   - backend_test.go is a back end, and driver_test.go its driver.
//   - controller_test.go and requests_test.go carry out actions as ../../controller/machine does.
//   - storage_test.go is how Kubernetes stores claims and reservations.
//   - move_test.go adds hypervisors, and the moves between them.
//   - events_test.go lists all that can happen, and scenarios_test.go which of it is combined.
//   - search_test.go visits every state, with the help of choices_test.go and table_test.go.
//
// safeguards_test.go takes each safeguard out in turn, and requires these checks to fail.
package model
