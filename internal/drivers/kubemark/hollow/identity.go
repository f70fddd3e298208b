package hollow

import "time"

// Identity is all that a kubelet needs to be one Node of a cluster. It holds a secret. As JSON, it is a
// hollow node's bootstrap data.
type Identity struct {
	Server, ServerName string
	// CA, Certificate and Key are in PEM form.
	CA, Certificate, Key []byte
	Expires              time.Time
}
