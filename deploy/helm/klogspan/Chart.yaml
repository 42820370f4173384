apiVersion: v2
name: klogspan
description: Follows the control plane's logs on each of its nodes, says what is wrong, and sends traces
type: application
version: 0.1.0
