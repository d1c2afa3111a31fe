id: terraform
label: Terraform Cloud
aliases: [terraform-cloud, tfcloud, tfc]
surface: compatibility-read
checkedAgainst: HashiCorp's account API documentation
baseUrl: https://app.terraform.io
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /api/v2/account/details
labels:
  "*": { untrusted: false }
