package kinds

import infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"

// CredentialsOf names the Secret that an object uses, which is the manager's default if the name is empty. It
// reports false for a machine that has yet to claim anything with its cluster's.
func CredentialsOf(object infrav1.Object) (infrav1.CredentialsReference, bool) {
	if ref := object.GetCredentialsRef(); ref != nil {
		return infrav1.CredentialsReference{Name: ref.Name, Key: ref.Key}, true
	}
	if _, isMachine := object.(infrav1.Machine); !isMachine {
		return infrav1.CredentialsReference{}, true
	}
	if claim := OwnClaim(object); claim != nil {
		return infrav1.CredentialsReference{Name: claim.SecretName, Key: claim.SecretKey}, true
	}
	return infrav1.CredentialsReference{}, false
}
