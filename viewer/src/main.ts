document.body.append('Meshwright');
