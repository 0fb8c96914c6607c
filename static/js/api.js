const domNode = document.getElementById("reference");
// Without validatorUrl, Swagger UI would send the schema's address to its makers' server.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, deepLinking: true, defaultModelsExpandDepth: 0 });
