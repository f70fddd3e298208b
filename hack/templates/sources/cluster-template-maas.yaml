# A cluster on MAAS whose API endpoint is a DNS record that Nodeyard keeps in MAAS.
# It needs an admin's API key, and a management cluster that resolves the domain.
<% part "flavor" "controlPlane" maas "workers" maas %>
