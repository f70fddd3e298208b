format: ignition
ignition:
  containerLinuxConfig:
    additionalConfig: |
      systemd:
        units:
          - name: kubeadm.service
            enabled: true
            dropins:
              - name: 10-nodeyard.conf
                contents: |
                  [Unit]
                  Wants=network-online.target
                  Requires=containerd.service
                  After=network-online.target containerd.service
                  [Service]
                  Environment=PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/opt/bin
                  EnvironmentFile=/etc/proxmox-env
