id: aws
label: AWS
aliases: [cloudwatch, ec2, ecs, eks, elb, iam, lambda, rds, s3, vpc]
surface: command-auth
checkedAgainst: AWS's SDK, @aws-sdk/credential-provider-env 3.972.93
auth: { mode: aws }
labels:
  "*": { untrusted: false }
