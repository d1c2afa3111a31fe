id: azure-devops
label: Azure DevOps
aliases: [ado, azuredevops]
surface: compatibility-read
checkedAgainst: Microsoft's SDK, azure-devops-node-api 17.0.1
baseUrl: https://dev.azure.com
auth: { mode: basic }
labels:
  "*": { untrusted: true }
