nodeRegistration:
  <% if .flatcar %>
  name: "$${COREOS_CUSTOM_HOSTNAME}"
  <% else if eq .backend.Name "hivelocity" %>
  name: "{{ ds.meta_data.local_hostname }}"
  <% else %>
  name: "{{ v1.local_hostname }}"
  <% end %>
  <% if ne .backend.Name "maas" %>
  kubeletExtraArgs:
    - name: provider-id
      value: "<% if .flatcar %>$${COREOS_CUSTOM_PROVIDER_ID}<% else %>{{ ds.meta_data.provider_id }}<% end %>"
  <% end %>
