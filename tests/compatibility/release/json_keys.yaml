# Recorded from the release. See ../README.md.
check -f broken.yaml -f sound.yaml -o json: [.checked.externalRoutes int, .checked.ingresses int, .findings, '.problems[].file str', '.problems[].line int', '.problems[].message str', '.problems[].skipped bool', .unreadable]
check -f broken.yaml -f sound.yaml -o sarif: [.$schema str, '.runs[].invocations[].executionSuccessful bool', '.runs[].invocations[].toolExecutionNotifications[].level str', '.runs[].invocations[].toolExecutionNotifications[].locations[].physicalLocation.artifactLocation.uri
    str', '.runs[].invocations[].toolExecutionNotifications[].locations[].physicalLocation.region.startLine int', '.runs[].invocations[].toolExecutionNotifications[].message.text str', '.runs[].results', '.runs[].tool.driver.name str', '.runs[].tool.driver.rules',
  '.runs[].tool.driver.version str', .version str]
check -f faults.yaml --complete -o json: [.checked.externalRoutes int, .checked.ingresses int, '.findings[].code str', '.findings[].file str', '.findings[].fix.patch[].object str', '.findings[].fix.patch[].op str', '.findings[].fix.patch[].path
    str', '.findings[].fix.patch[].value', '.findings[].fix.safe bool', '.findings[].fix.summary str', '.findings[].line int', '.findings[].message str', '.findings[].object str', '.findings[].severity str', '.findings[].symptom str', .problems,
  .unreadable]
check -f faults.yaml --complete -o sarif: [.$schema str, '.runs[].invocations[].executionSuccessful bool', '.runs[].invocations[].toolExecutionNotifications', '.runs[].results[].level str', '.runs[].results[].locations[].logicalLocations[].fullyQualifiedName
    str', '.runs[].results[].locations[].logicalLocations[].kind str', '.runs[].results[].locations[].physicalLocation.artifactLocation.uri str', '.runs[].results[].locations[].physicalLocation.region.startLine int', '.runs[].results[].message.text
    str', '.runs[].results[].ruleId str', '.runs[].results[].ruleIndex int', '.runs[].tool.driver.name str', '.runs[].tool.driver.rules[].defaultConfiguration.level str', '.runs[].tool.driver.rules[].fullDescription.text str', '.runs[].tool.driver.rules[].help.text
    str', '.runs[].tool.driver.rules[].id str', '.runs[].tool.driver.rules[].shortDescription.text str', '.runs[].tool.driver.version str', .version str]
explain shop.example.com -f route.yaml -o json: [.backend.namespace str, .backend.port int, .backend.service str, '.hops[].findings', '.hops[].kind str', '.hops[].notes[] str', '.hops[].object str', '.hops[].state str', '.hops[].title str', .nearMisses,
  .rivals, .state str, .url str]
explain shop.example.com/api -f faults.yaml --complete -o json: [.backend.namespace str, .backend.port int, .backend.service str, '.hops[].findings[].code str', '.hops[].findings[].message str', '.hops[].findings[].object str', '.hops[].findings[].severity
    str', '.hops[].findings[].symptom str', '.hops[].kind str', '.hops[].notes[] str', '.hops[].object str', '.hops[].state str', '.hops[].title str', '.nearMisses[].object str', '.nearMisses[].rule str', '.nearMisses[].why str', .rivals, .state
    str, .url str]
explain shop.example.com/cart -f faults.yaml --complete --class nginx -o json: [.backend.namespace str, .backend.port int, .backend.service str, '.hops[].findings', '.hops[].kind str', '.hops[].notes[] str', '.hops[].object str', '.hops[].state
    str', '.hops[].title str', '.nearMisses[].object str', '.nearMisses[].rule str', '.nearMisses[].why str', '.rivals[].namespace str', '.rivals[].port int', '.rivals[].service str', .state str, .url str]
explain shop.example.com/cart -f faults.yaml --complete --class traefik -o json: [.backend.namespace str, .backend.port int, .backend.service str, '.hops[].findings', '.hops[].kind str', '.hops[].notes', '.hops[].object str', '.hops[].state str',
  '.hops[].title str', '.nearMisses[].object str', '.nearMisses[].rule str', '.nearMisses[].why str', .rivals, .state str, .url str]
fix -f faults.yaml --complete --unsafe --write -o json: ['.findings[].applied bool', '.findings[].code str', '.findings[].fix.patch[].object str', '.findings[].fix.patch[].op str', '.findings[].fix.patch[].path str', '.findings[].fix.patch[].value',
  '.findings[].fix.safe bool', '.findings[].fix.summary str', '.findings[].message str', '.findings[].object str', '.findings[].severity str', '.findings[].symptom str']
fix -f faults.yaml --complete --unsafe -o json: ['.findings[].applied bool', '.findings[].code str', '.findings[].fix.patch[].object str', '.findings[].fix.patch[].op str', '.findings[].fix.patch[].path str', '.findings[].fix.patch[].value',
  '.findings[].fix.safe bool', '.findings[].fix.summary str', '.findings[].message str', '.findings[].object str', '.findings[].severity str', '.findings[].symptom str']
import -f sound.yaml -o json: [.apiVersion str, '.items[].apiVersion str', '.items[].kind str', '.items[].metadata.name str', '.items[].metadata.namespace str', '.items[].spec', .kind str]
render -f route.yaml -o json: [.apiVersion str, '.items[].apiVersion str', '.items[].kind str', '.items[].metadata.annotations', '.items[].metadata.labels', '.items[].metadata.name str', '.items[].metadata.namespace str', '.items[].spec', .kind
    str]
rules -o json: ['.rules[].advice str', '.rules[].bad str', '.rules[].code str', '.rules[].explanation str', '.rules[].good str', '.rules[].severity str', '.rules[].symptom str', '.rules[].title str']
rules ServiceNotFound -o json: [.advice str, .bad str, .code str, .explanation str, .good str, .severity str, .symptom str, .title str]
