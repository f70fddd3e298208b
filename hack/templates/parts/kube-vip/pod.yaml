- path: /etc/kubernetes/manifests/kube-vip.yaml
  owner: root:root
  permissions: "0600"
  content: |
    apiVersion: v1
    kind: Pod
    metadata:
      name: kube-vip
      namespace: kube-system
    spec:
      hostNetwork: true
      hostAliases:
        - ip: 127.0.0.1
          hostnames: [kubernetes]
      containers:
        - name: kube-vip
          image: <% .image %>
          args: [manager]
          env:
            - {name: address, value: <% .address %>}
            - {name: port, value: "6443"}
            - {name: vip_interface, value: <% .interface %>}
            - {name: vip_arp, value: "true"}
            - {name: cp_enable, value: "true"}
            - {name: cp_namespace, value: kube-system}
            - {name: vip_leaderelection, value: "true"}
            - {name: vip_leaseduration, value: "15"}
            - {name: vip_renewdeadline, value: "10"}
            - {name: vip_retryperiod, value: "2"}
          securityContext:
            capabilities:
              add: [NET_ADMIN, NET_RAW]
          volumeMounts:
            - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf, readOnly: true}
      volumes:
        - name: kubeconfig
          hostPath:
            path: /etc/kubernetes/admin.conf
            type: FileOrCreate
